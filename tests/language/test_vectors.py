import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

from fraudlang import FraudlangError
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.vectors import read_vectors, train_vectors

GLOVE = "Fee 1 0 0\nfee 9 9 9\npark -1 0 0\n"


@pytest.mark.parametrize("name", ["glove.txt", "word2vec.txt.gz", "word2vec.bin"])
def test_the_usual_files_of_vectors(tmp_path, name):
    (tmp_path / "glove.txt").write_text(GLOVE)
    (tmp_path / "word2vec.txt.gz").write_bytes(gzip.compress(f"3 3\n{GLOVE}".encode()))
    KeyedVectors.load_word2vec_format(tmp_path / "word2vec.txt.gz").save_word2vec_format(
        tmp_path / "word2vec.bin", binary=True
    )
    found = read_vectors(tmp_path / name).lookup(["FEE", "park", "unknown"])
    assert np.array_equal(found, [[1, 0, 0], [-1, 0, 0], [0, 0, 0]])


@pytest.mark.parametrize("content", ["", "id,text\n1,hello there you\n", "2 2\na nan 1\nb 1 1\n"])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(FraudlangError, match="vectors"):
        read_vectors(tmp_path / "v.txt")


def test_too_little_text():
    with pytest.raises(FraudlangError, match="too little text for Word2Vec"):
        train_vectors(Parser().parse(["one", "two", "three"]), 0)
