import json
import unicodedata

import pytest

from sensegraph.core.records import DictionarySense
from sensegraph.errors import InputError
from sensegraph.loader.datasets.dictionaries import read_inventory
from sensegraph.loader.datasets.instances import read_instance_senses, read_instances
from sensegraph.loader.datasets.word_lists import read_targets, read_word_list
from sensegraph.loader.passages import read_passages

SEMEVAL_2010_XML = (
    '<?xml version="1.0" encoding="UTF-8"?>\r\n<lie.v.test><lie.v.1>It rained .<TargetSentence>She lay down .'
    "</TargetSentence>It stopped .</lie.v.1><lie.v.2> We lie. </lie.v.2></lie.v.test>"
)
SEMEVAL_2013_XML = (
    '<instances lemma="late" partOfSpeech="j"><instance id="late.j.1" token="later" tokenStart="6" '
    'tokenEnd="11">'
    "A &amp; B later</instance></instances>"
)
SENSEVAL_XML = """<?xml version="1.0" encoding="iso-8859-1"?>
<!DOCTYPE corpus SYSTEM "sample.dtd">
<corpus><lexelt item="bank.n"><instance id="b1"><answer senseid="slope"/><answer senseid="U"/><context>
A café&mdash;the <head>banks</head> and <head>bank</head>&unheard;go.
</context></instance></lexelt></corpus>"""
JAPANESE_XML = """<?xml version="1.0" encoding="Shift_JIS"?>
<corpus><article genre="PB"><sentence><mor pos="名詞-普通名詞" sense="1-0">手</mor>
<mor pos="助詞">を</mor><quote><mor pos="動詞-一般" bfm="出す" sense="2-1">出し</mor></quote></sentence>
<sentence><mor>はい</mor></sentence></article></corpus>"""


def summarize_instances(*paths):
    return [
        (
            instance.id,
            instance.word,
            instance.target.pos,
            instance.text[instance.target.start : instance.target.end],
            instance.target.has_exact_span,
        )
        for instance in read_instances(paths)
    ]


def test_semeval_2010_target_is_the_target_sentence(write_file):
    path = write_file(SEMEVAL_2010_XML, "lie.v.xml")
    assert summarize_instances(path) == [
        ("lie.v.1", "lie.v", "v", "She lay down .", False),
        ("lie.v.2", "lie.v", "v", "We lie.", False),
    ]
    instance = next(read_instances([path]))
    assert instance.text == "It rained . She lay down . It stopped ."
    assert next(read_passages(path)) == instance.to_passage()
    assert next(read_passages(path, context="sentence")) == instance.to_passage()._replace(
        is_single_context=False
    )


@pytest.mark.parametrize("indent", ["", "\n   "])
def test_semeval_2013_word_name_preserves_the_pos_letter(write_file, indent):
    path = write_file(SEMEVAL_2013_XML.replace("A &", f"{indent}A &"), "late.xml")
    assert summarize_instances(path) == [("late.j.1", "late.j", "a", "later", True)]


def test_senseval_reads_entities_without_the_dtd(write_file):
    write_file('<!ENTITY unheard "LOADED">', "sample.dtd")
    path = write_file(SENSEVAL_XML, "EnglishLS.train", "latin-1")
    assert summarize_instances(path.parent) == [("b1", "bank.n", "n", "banks", True)]
    assert next(read_instances([path])).text == "A café—the banks and bank go."
    assert read_instance_senses([path]) == {"bank.n": {"b1": [("slope", 1), ("U", 1)]}}


def test_senseval_without_a_root_element_is_read(write_file):
    lexelt = '<lexelt item="{0}.n"><instance id="1"><context><head>{0}</head></context></instance></lexelt>\n'
    assert [
        word
        for _, word, *_ in summarize_instances(
            write_file(lexelt.format("arm") + lexelt.format("bank"), "train")
        )
    ] == [
        "arm.n",
        "bank.n",
    ]


def test_japanese_morphemes_with_a_sense_are_instances(write_file):
    path = write_file(JAPANESE_XML, "ja.xml", "shift_jis")
    assert summarize_instances(path) == [
        ("手.n.1", "手.n", "n", "手", True),
        ("出す.v.1", "出す.v", "v", "出し", True),
    ]
    assert read_instance_senses([path])["出す.v"] == {"出す.v.1": [("2-1", 1)]}
    assert [(passage.text, passage.genre) for passage in read_passages(path)] == [
        ("手を出し", "PB"),
        ("はい", "PB"),
    ]


def test_external_entity_is_rejected(write_file):
    entity_path = write_file("outside", "other.txt")
    path = write_file(
        f'<!DOCTYPE r [<!ENTITY e SYSTEM "{entity_path.as_uri()}">]><r><a.n.1>&e;</a.n.1></r>', "a.xml"
    )
    with pytest.raises(InputError, match="refers to another file"):
        summarize_instances(path)


EXPONENTIAL_ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.xml",
            f'<!DOCTYPE r [<!ENTITY e0 "text">{EXPONENTIAL_ENTITIES}]><r><a.n.1>&e9;</a.n.1></r>',
            "amplification",
        ),
        ("a.xml", "<r>" * 1000, "nested beyond the limit"),
        ("a.xml", SEMEVAL_2010_XML[:-30], "line 2: this is not valid XML"),
        ("a.xml", "<html><p>Text.</p></html>", "contains no SemEval or Senseval instances"),
        ("a.txt", "The bank is shut.", "is not a test set"),
        ("a.csv", "id,text\n1,A bank.\n", "has no 'lemma' field"),
        ("a.csv", "lemma,text\n", "no instances"),
        ("a.csv", "lemma,text,start,end\nbank,A bank.,2,60\n", "line 2: start '2' and end '60'"),
        ("a.csv", "lemma,text,start,end\nbank,A bank.,,6\n", "line 2: start ''"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_test_set_is_rejected(write_file, name, text, message):
    with pytest.raises(InputError, match=message):
        summarize_instances(write_file(text, name))


def test_instance_table_yields_targets_and_senses(write_file):
    rows = "ID;Lemma;POS;Text;Start;End;Sense\n007;bank;ｎｏｕｎ;A bank.;2,0;6E+00;x\n"
    rows += ";null;;A null.;;;\n;run.v;;We ran.;3;6;y\n"
    path = write_file(rows, "a.csv")
    assert summarize_instances(path) == [
        ("007", "bank.n", "n", "bank", True),
        ("null.1", "null", "", "A null.", False),
        ("run.v.1", "run.v", "v", "ran", True),
    ]
    assert read_instance_senses([path]) == {"bank.n": {"007": [("x", 1)]}, "run.v": {"run.v.1": [("y", 1)]}}
    assert [passage.target for passage in read_passages(path)] == [
        instance.target for instance in read_instances([path])
    ]


@pytest.mark.parametrize(("start", "end"), [(5, 9), (6, 11)])
def test_nfc_and_nfd_offsets_select_the_target_in_nfd_text(write_file, start, end):
    record = {"id": "1", "lemma": "café", "text": "Thé, café.", "start": start, "end": end}
    path = write_file(unicodedata.normalize("NFD", json.dumps(record, ensure_ascii=False)), "a.jsonl")
    assert summarize_instances(path) == [("1", "café", "", "cafe\u0301", True)]


def test_lemma_field_is_a_target_only_if_it_is_one_word(write_file):
    corpus_path = write_file('{"text": "Banks were shut.", "lemma": "bank be shut"}', "a.jsonl")
    assert next(read_passages(corpus_path)).target is None
    test_set_path = write_file('{"text": "アプローチする。", "lemma": "アプローチ"}', "b.jsonl")
    assert next(read_passages(test_set_path)).target.lemma == "アプローチ"


def test_splitting_a_long_instance_preserves_its_target(write_file):
    text = "Some words. " * 10_000 + "A bank."
    path = write_file(
        json.dumps({"lemma": "bank", "text": text, "start": 120_002, "end": 120_006}), "a.jsonl"
    )
    first_passage, last_passage = read_passages(path)
    assert first_passage.target is None
    assert (
        last_passage.text[last_passage.target.start : last_passage.target.end],
        last_passage.offset + last_passage.target.start,
    ) == (
        "bank",
        120_002,
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.jsonl",
            '{"lemma": "bank", "pos": "noun", "sense": "01", "definition": "a slope", '
            '"examples": ["A, b.", "C."]}',
        ),
        ("a.tsv", "Senses\n\nWord\tSense\tGloss\tExamples\nbank.n\t01\ta slope\tA, b. | C.\n"),
        ("a.csv", "lemma,pos,sense,definition,examples\nbank,n,01,a slope,\"['A, b.', 'C.']\"\n"),
        ("a.csv", "lemma;pos;id;definition;example\nbank;n;01;a slope;A, b.\nbank;n;01;a slope;C.\n"),
    ],
)
def test_inventory_formats_yield_the_same_sense(write_file, name, text):
    assert read_inventory(write_file(text, name)) == [
        DictionarySense("bank", "01", "a slope", ("A, b.", "C."), "n")
    ]


def test_inventory_without_sense_labels_is_rejected(write_file):
    with pytest.raises(InputError, match="has no 'sense' field"):
        read_inventory(write_file("lemma,definition\nbank,a slope\n", "a.csv"))
    with pytest.raises(InputError, match="line 2: the sense is empty"):
        read_inventory(write_file("lemma,sense,definition\nbank,,a slope\n", "a.csv"))


def test_word_list_is_normalized_and_deduplicated(write_file):
    text = "\ufeff# Stop words\r\nword\r\nit’s, null\r\n\r\ncafe\u0301 c#  # two more\r\nnull"
    assert read_word_list(write_file(text, "a.txt")) == ["word", "it's", "null", "café", "c#"]
    assert read_word_list(write_file("Word\nthe\n", "a.csv")) == ["the"]


def test_read_targets_merges_lists_tables_and_test_sets(write_file):
    list_path = write_file("bank.n\nlate.j\nbass\nrun verb\n", "a.txt")
    table_path = write_file("POS,Lemma\nnoun,bank\n,seal\n", "a.csv")
    write_file("Some notes.", "set/README")
    write_file("More notes.", "set/zz.txt")
    directory = write_file(SEMEVAL_2010_XML, "set/lie.v.xml").parent
    assert read_targets([list_path, table_path, directory]) == [
        ("bank", "n"),
        ("late", "a"),
        ("bass", ""),
        ("run", "v"),
        ("seal", ""),
        ("lie", "v"),
    ]


def test_target_table_without_lemmas_is_rejected(write_file):
    with pytest.raises(InputError, match="no words in"):
        read_targets([write_file("lemma,pos\n,n\n,v\n", "a.csv")])


@pytest.mark.parametrize(
    "sentence",
    [
        '\n<wf lemma="the" pos="DET">The</wf>\n{0}\n<wf lemma="be" pos="VERB">were</wf>\n{1}\n',
        "<wf>The</wf>{0}<wf>were</wf>{1}",
        "The {0} <quote>were {1}</quote>",
    ],
)
@pytest.mark.parametrize("tag", ["instance", "wf"])
def test_all_words_xml_yields_every_target(write_file, sentence, tag):
    targets = (
        f'<{tag} id="t0" lemma="bank" pos="NOUN">banks</{tag}>',
        f'<{tag} id="t1" lemma="shut_down" pos="VERB">shut down</{tag}>',
    )
    body = f'<sentence id="s0">{sentence.format(*targets)}</sentence>'
    path = write_file(f'<corpus lang="en"><text id="d0">{body}</text></corpus>', "a.xml")
    assert summarize_instances(path) == [
        ("t0", "bank.n", "n", "banks", True),
        ("t1", "shut_down.v", "v", "shut down", True),
    ]
    assert read_targets([path]) == [("bank", "n"), ("shut_down", "v")]
    assert [" ".join(passage.text.split()) for passage in read_passages(path)] == ["The banks were shut down"]


def test_an_all_words_target_without_a_lemma_is_rejected(write_file):
    path = write_file('<corpus><sentence>A <head id="t0">bank</head></sentence></corpus>', "a.xml")
    with pytest.raises(InputError, match="line 1: the instance has no lemma"):
        summarize_instances(path)


@pytest.mark.parametrize("read_file", [summarize_instances, lambda path: list(read_passages(path))])
@pytest.mark.parametrize(("start", "unit"), [(19, "UTF-8 bytes"), (11, "UTF-16 code units")])
def test_offsets_in_another_unit_are_rejected(write_file, read_file, start, unit):
    text = "😀😀😀😀 A bank is shut on Sundays."
    record = {"id": "b1", "lemma": "bank", "text": text, "start": start, "end": start + 4}
    with pytest.raises(InputError, match=f"line 1: instance 'b1' .* {unit}.* start 7, end 11"):
        read_file(write_file(json.dumps(record), "a.jsonl"))


def test_ids_are_unique_within_a_word(write_file):
    path = write_file("id,lemma,text\n1,bank,A bank.\n1,head,A head.\n", "a.csv")
    assert len(summarize_instances(path)) == 2
    with pytest.raises(InputError, match=r"a.csv and .*b.csv: two instances of head have the id '1'"):
        summarize_instances(path, write_file("id,lemma,text\n1,head,Her head.\n", "b.csv"))


def test_read_instance_senses_drops_the_proper_name_tag_unless_it_is_the_only_label(write_file):
    records = [{"id": "1", "lemma": "bank", "sense": ["P", "x"]}, {"id": "2", "lemma": "bank", "sense": "P"}]
    path = write_file(list(map(json.dumps, records)), "a.jsonl")
    assert read_instance_senses([path]) == {"bank": {"1": [("x", 1)], "2": [("P", 1)]}}


def test_read_instance_senses_rejects_instances_without_senses(write_file):
    with pytest.raises(InputError, match=r"No instance in .*a\.csv has a sense.*--gold"):
        read_instance_senses([write_file("lemma,text\nbank,A bank.\n", "a.csv")])
