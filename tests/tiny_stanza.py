"""A tiny but real stanza pipeline, trained by stanza's own trainers on model-written sentences.

It learns these sentences by heart and is of no use on any others.
"""

import contextlib
import io
import json
import logging
from pathlib import Path

# A word is `form/tag/head/relation`, and a multi-word token is `token=word+word`.
TREEBANK = {
    "Pay the fee today.": "Pay/VERB/0/root the/DET/3/det fee/NOUN/1/obj "
    "today/NOUN/1/obl:tmod ./PUNCT/1/punct",
    "We sell cheap tickets.": "We/PRON/2/nsubj sell/VERB/0/root cheap/ADJ/4/amod "
    "tickets/NOUN/2/obj ./PUNCT/2/punct",
    "You are gonna win!": "You/PRON/3/nsubj are/AUX/3/aux gonna=gon/VERB/0/root+na/PART/5/mark "
    "win/VERB/3/xcomp !/PUNCT/3/punct",
    "John's band plays tonight.": "John's=John/PROPN/3/nmod:poss+'s/PART/1/case band/NOUN/4/nsubj "
    "plays/VERB/0/root tonight/NOUN/4/obl:unmarked ./PUNCT/4/punct",
    "Il parle du concert.": "Il/PRON/2/nsubj parle/VERB/0/root du=de/ADP/5/case+le/DET/5/det "
    "concert/NOUN/2/obl ./PUNCT/2/punct",
    "Send the money, please.": "Send/VERB/0/root the/DET/3/det money/NOUN/1/obj ,/PUNCT/5/punct "
    "please/INTJ/1/discourse ./PUNCT/1/punct",
}
PROCESSORS = ("tokenize", "mwt", "pos", "depparse")


def build(folder: Path) -> Path:
    """Train the pipeline into `folder`, laid out as `stanza.download` would, and return it."""
    import torch

    corpus = folder / "corpus"
    corpus.mkdir(parents=True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # faster at this size, and the same weights on every run
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            _train(corpus, folder / "en")
    finally:
        logging.disable(logging.NOTSET)
        torch.set_num_threads(threads)
    listing = {processor: {"tiny": {}} for processor in PROCESSORS}
    listing["packages"] = {"default": dict.fromkeys(PROCESSORS, "tiny")}
    index = {"en": listing, "english": {"alias": "en"}}
    (folder / "resources.json").write_text(json.dumps(index))
    return folder


def _train(corpus: Path, models: Path) -> None:
    from stanza.models import mwt_expander, parser, tagger, tokenizer
    from stanza.utils.datasets import prepare_tokenizer_data

    text, treebank, labels, mwts = (corpus / name for name in ("txt", "conllu", "labels", "mwts"))
    # Every sentence both opens a paragraph and follows another, so the tokenizer learns both.
    sentences = list(TREEBANK)
    paragraphs = [[first, second] for first in sentences for second in sentences]
    text.write_text("\n\n".join(map(" ".join, paragraphs)) + "\n\n")
    treebank.write_text("".join(_conllu(sentence) for pair in paragraphs for sentence in pair))
    prepare_tokenizer_data.main([str(text), str(treebank), "-o", str(labels), "-m", str(mwts)])

    def run(trainer, processor: str, options: str, **files: Path) -> None:
        arguments = f"--lang en --shorthand en_tiny --save_name tiny.pt --cpu {options}".split()
        for option, path in {"save_dir": models / processor, **files}.items():
            arguments += [f"--{option}", str(path)]
        trainer.main(arguments)

    run(
        tokenizer,
        "tokenize",
        "--steps 150 --eval_steps 1000 --batch_size 8 --emb_dim 16 --hidden_dim 32 --lr0 0.02 "
        "--dropout 0 --unit_dropout 0.03 --feat_unit_dropout 0",
        txt_file=text,
        label_file=labels,
        dev_txt_file=text,
        dev_label_file=labels,
        mwt_json_file=mwts,
    )
    treebank.write_text("".join(map(_conllu, sentences)))
    data = {"train_file": treebank, "eval_file": treebank}
    run(mwt_expander, "mwt", "--dict_only", gold_file=treebank, **data)
    network = (
        "--no_pretrain --no_char --num_layers 1 --hidden_dim 32 --deep_biaff_hidden_dim 32 "
        "--word_emb_dim 16 --tag_emb_dim 8 --word_cutoff 0 --dropout 0 --word_dropout 0 "
        "--augment_nopunct 0 --optim adam --lr 0.02 --max_steps 100 --eval_interval 100"
    )
    run(tagger, "pos", network, **data)
    run(parser, "depparse", f"{network} --no_checkpoint", **data)


def _conllu(sentence: str) -> str:
    lines, number = [f"# text = {sentence}"], 0
    for token in TREEBANK[sentence].split():
        surface, _, joined = token.rpartition("=")
        words = joined.split("+")
        if surface:
            lines.append(f"{number + 1}-{number + len(words)}\t{surface}" + "\t_" * 8)
        for word in words:
            number += 1
            form, tag, head, relation = word.split("/")
            lines.append(f"{number}\t{form}\t{form}\t{tag}\t{tag}\t_\t{head}\t{relation}\t_\t_")
    return "\n".join(lines) + "\n\n"
