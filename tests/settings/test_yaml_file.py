import pytest
from helpers import write_config_file

from tfidf_cli.errors import SettingError
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.yaml_file import read_config, write_config


def test_scalars_mean_what_their_setting_says(tfidf):
    loaded = read_config(
        write_config_file("vectorizer: {min_df: 1e-4, max_df: 1, stop_words: [no, 01]}\nclassifier: {C: 1e2}")
    )
    (block,) = loaded.blocks
    assert (block.min_df, repr(block.max_df), block.stop_words, loaded.classifier.C) == (1e-4, "1", ("01", "no"), 100)


def test_a_written_config_reads_back(tmp_path):
    given = Config.of(
        blocks=[{"ngram_range": (1, 2)}, {"ngram_range": (1, 2), "token_pattern": r"[^\s']+", "max_df": 1.0}],
        stop_words=["null", "no"],
        class_weight={"01": 2},
        label_separator="",
    )
    write_config(given, tmp_path / "c.yaml")
    assert repr(sorted(read_config(tmp_path / "c.yaml").given.items())) == repr(sorted(given.given.items()))


BOMB = (
    "vectorizer:\n  stop_words: [&a0 [x, x]" + "".join(f", &a{n} [{f'*a{n - 1}, ' * 9}x]" for n in range(1, 12)) + "]"
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vectorizer:\n  min_dff: 2", "line 2: vectorizer has no key 'min_dff'. Did you mean 'min_df'?"),
        ("vectorizer:\n  min_df: 2\n  min_df: 3", "line 3: the key 'min_df' is repeated"),
        ("vectoriser: {}", "Did you mean 'vectorizer'?"),
        ("vectorizer:\n  C: 2", "It belongs under 'classifier'"),
        ("vectorizer:\n  ngram_range: [1, 99]", "line 2: ngram_range .* from 1 to 16"),
        ("vectorizer:\n  lowercase: no", "true or false"),
        ("classifier: {C: .nan}", "must be a number"),
        ("data: [unclosed", "not valid YAML"),
        ("a: " + "[" * 5000, "nested more than 20 deep"),
        ("data:\n  train: &a [*a]", "nested more than 20 deep"),
        (BOMB, "aliases"),
    ],
    ids=range(11),
)
def test_mistakes_name_their_line_and_cause(tfidf, text, message):
    with pytest.raises(SettingError, match=message):
        read_config(write_config_file(text))
