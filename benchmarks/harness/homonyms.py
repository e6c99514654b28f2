"""Homonyms for the benchmark of `match`. They are model-labelled, and were listed before any run.

Each record has a noun, the meaning to hide, the 1-based ranks of that meaning's WordNet 3.1 senses, indicator
words of that meaning, and indicator words of the meanings that the dictionary retains.
"""

from typing import NamedTuple


class Homonym(NamedTuple):
    word: str
    hidden_meaning: str
    hidden_sense_ranks: list[int]
    hidden_indicators: set[str]
    retained_indicators: set[str]


def _parse_homonyms(text: str) -> list[Homonym]:
    """Parse one record per line, with fields separated by "|". An indented line continues a record."""
    records = (line.split("|") for line in text.strip().replace("\n  ", " ").split("\n"))
    return [
        Homonym(
            word=word.strip(),
            hidden_meaning=meaning.strip(),
            hidden_sense_ranks=list(map(int, ranks.split())),
            hidden_indicators=set(hidden_indicators.split()),
            retained_indicators=set(retained_indicators.split()),
        )
        for word, meaning, ranks, hidden_indicators, retained_indicators in records
    ]


#: Used only for the reported results.
TEST_HOMONYMS = _parse_homonyms("""
bank | river side | 1 3 7 | river stream shore lake creek canal water bridge flood tributary
  | money loan financial credit deposit banking investment central reserve currency finance
bass | fish | 4 5 8 | fish fishing trout species lake catfish perch largemouth striped
  | guitar drum vocal band player string music album tenor instrument
crane | bird | 5 | bird species heron sandhill whooping wetland nest stork
  | lift load ton construction tower cargo steel writer poet novel stephen hart
mouse | computer device | 4 | keyboard computer button click cursor user screen software device
  | rat rodent gene species cell cat animal mammal study
pitch | musical height | 1 | note tone sound frequency octave instrument musical scale accent
  | ball pitcher baseball batter inning field football cricket stadium aircraft roll angle
spring | water source | 3 4 | water hot river mineral lake stream flow creek thermal
  | summer autumn winter fall season early late coil suspension
seal | animal | 3 9 | whale fur species walrus hunt lion penguin mammal dolphin
  | wax official stamp document emblem arms flag navy team gasket pressure
plant | factory | 1 | power factory production nuclear manufacturing company facility assembly coal
  | species flower leaf animal seed grow soil tree root
cell | prison room | 6 7 | prison prisoner jail inmate guard police death monk
  | protein membrane tissue blood gene dna cancer fuel battery solar phone
organ | instrument | 3 5 6 | pipe piano music church guitar choir instrument play hammond
  | tissue body transplant blood liver cell heart government party newspaper
bat | animal | 1 | species bird mammal cave fruit insect wing rodent vampire
  | ball baseball hit run cricket inning batter batsman
palm | tree | 3 | tree oil coconut date leaf plantation species fruit plant
  | hand finger wrist thumb sole foot arm skin
star | celestial body | 1 3 | galaxy planet sun constellation magnitude mass solar orbit stellar
  | film actor movie television pop guest rock player flag
court | playing area | 4 | tennis basketball ball player clay grass volleyball game
  | supreme judge law appeal case justice trial king royal imperial
tank | container | 2 3 4 | fuel water gas storage oil liquid pressure gallon
  | army battle infantry gun armored armoured artillery division battalion
mercury | planet | 3 | planet venus orbit mars sun earth jupiter solar
  | metal lead toxic compound vapor poisoning liquid element god roman
java | programming language | 3 | programming language code software application class platform virtual
  | island indonesia sumatra indonesian dutch bali east coffee
virus | software | 3 | computer software malware worm file program trojan user
  | infection disease vaccine cell influenza hiv bacteria rna viral
battery | artillery | 1 6 | gun artillery fire regiment fort coastal missile infantry
  | electric power charge cell lithium voltage energy assault
bow | front of a ship | 3 | ship stern hull deck torpedo boat vessel starboard
  | arrow archery archer weapon string violin instrument tie
""")

#: Used to select the method and its parameters.
TUNING_HOMONYMS = _parse_homonyms("""
bar | drinking place | 1 2 | restaurant pub drink cafe club hotel nightclub gay shop
  | association law lawyer admit exam steel iron metal pressure chord chocolate
key | tonality | 3 4 | minor major chord signature scale tonic note music
  | role factor element figure lock door encryption public keyboard press florida
scale | body plate | 5 10 | fish skin snake dorsal lizard wing species tail
  | large small production map model temperature note major minor
solution | mixture | 1 | acid aqueous water concentration salt ion dissolve sodium
  | problem equation find propose solve political optimal
operation | military action | 5 | military force army troops combat attack war launch
  | company business railway begin cease algebra arithmetic surgery addition
conductor | of music | 1 | orchestra composer symphony music opera pianist philharmonic
  | current electric electrical wire heat copper voltage train
column | article | 5 | newspaper write weekly magazine publish times article
  | row table matrix temple doric marble stone army troops
depression | economic slump | 2 5 | economic economy unemployment 1930s war 1929 recession
  | anxiety disorder symptom suffer treatment tropical storm basin lake
shell | ammunition | 1 | gun artillery fire explosive mortar ammunition tank
  | snail species egg turtle mollusc marine oyster
deck | of cards | 3 | card player suit game tarot shuffle
  | ship flight carrier hull gun passenger upper
plane | geometric | 2 | point line axis angle perpendicular complex curve orbit
  | crash fly aircraft pilot flight airport passenger
race | of people | 3 4 | ethnic racial gender white black religion human census hispanic
  | win car horse championship prix driver finish track lap
root | mathematical | 4 5 | square polynomial equation number cube unity
  | plant tree leaf soil stem word verb language family
sentence | punishment | 2 3 | prison death court imprisonment serve year commute
  | word verb language clause phrase grammar subject
vessel | blood vessel | 1 | blood artery heart tissue vein lymph
  | ship navy boat naval port sea pottery ceramic pressure
bond | chemical | 1 | atom hydrogen carbon molecule covalent double electron
  | james film government debt market stock issue family
cabinet | of ministers | 2 | minister prime government president member appoint parliament
  | arcade wood furniture speaker door kitchen game
bill | beak | 10 | bird black leg tail yellow plumage species
  | pass senate congress house law parliament rights dollar pay
tree | data structure | 2 | node binary graph algorithm search data phylogenetic
  | forest species plant oak fruit wood leaf shrub
horn | instrument | 5 10 | trumpet trombone instrument orchestra bassoon flute music
  | animal head antler ram bull rhinoceros sheep goat
band | of frequencies | 6 | frequency mhz ghz radio spectrum signal wavelength
  | album rock song tour guitarist music member tribe
draft | conscription | 9 | military war army vietnam conscription service
  | script write constitution version final ship beam
""")
