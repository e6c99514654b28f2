"""`tag` on markup and on pretokenized input other than CoNLL-U."""

import io

import pytest
from udtools.validator import Validator

from sensegraph import write_tagged

INPUTS = {
    "a.conllu": "1\tThe\t_\tDET\t_\t_\t2\tdet\t_\t_\n2\tmouse\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n",
    "a.vert": '<doc id="d">\n<s>\nIf\tSCONJ\tif\nmice\tNOUN\tmouse\n<g/>\n.\tPUNCT\t.\n</s>\n</doc>\n',
    "a.pos": "The/DT mouse/NN ran/VBD ./.\n",
    "a.xml": '<TEI><text><p><w lemma="mouse" pos="NNS">Mice</w></p><p>A mouse ran.</p></text></TEI>',
    "a.html": "<p>The <b>mouse</b> ran.</p>",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nThe mouse\n\n2\n00:00:02,000 --> 00:00:03,000\nran.\n",
}


@pytest.mark.parametrize("context", [None, "document"])
@pytest.mark.parametrize("output_format", ["text", "csv", "jsonl", "conllu"])
def test_every_input_format_is_tagged(synthetic_graph, write_file, tmp_path, output_format, context):
    paths = [write_file(content, name) for name, content in INPUTS.items()]
    output = tmp_path / "output"
    write_tagged(output, paths, graph=synthetic_graph, form=output_format, context=context)
    assert output.read_text("utf-8").count("mouse.n.") == 7
    if output_format == "conllu":
        assert "1\tIf\tif\tSCONJ\t" in output.read_text("utf-8")
        report = io.StringIO()
        state = Validator(lang="ud", level=2, output=report).validate_files([str(output)])
        assert state.passed(), report.getvalue()
