from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tfidf_cli.data.formats import FORMATS
from tfidf_cli.features.blocks import BLOCKS
from tfidf_cli.models.scorers import SCORERS
from tfidf_cli.settings import schema, values
from tfidf_cli.settings.blocks import BLOCK_SETTINGS


def test_each_choice_has_an_entry_in_its_table():
    assert set(schema.INPUT_FORMATS) == set(FORMATS)
    assert set(schema.OUTPUT_FORMATS) == {name for name, format in FORMATS.items() if format.write}
    assert set(schema.CLASSIFIERS) == set(SCORERS)
    assert set(BLOCK_SETTINGS) == set(BLOCKS)


def test_the_english_stop_list_is_scikit_learns():
    assert set(values.stop_words("english")) == ENGLISH_STOP_WORDS
