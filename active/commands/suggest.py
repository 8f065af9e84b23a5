"""``regretlab suggest``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from active.commands import DEFAULT_COUNT, MERGES
from sims.command.read_options import paths, reads_tables
from sims.command.terminal import say, warn
from sims.errors import InputError
from sims.tables.options import ReadOptions

_SENTENCE_SUFFIXES = (".conll", ".conllu")


@reads_tables
def suggest(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table; rows with an empty label are the pool.")
    ],
    more_labels: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The labels' column.")] = None,
    count: Annotated[
        int | None,
        typer.Option("-n", "--count", min=1, show_default="20", help="How many rows to choose."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the rows here, not to the screen.")
    ] = None,
    labels: Annotated[
        list[Path] | None, typer.Option(metavar="FILE...", help="Earlier outputs, filled in.")
    ] = None,
    predict: Annotated[
        bool, typer.Option("--predict", help="Write predictions for all unlabelled rows instead.")
    ] = False,
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Learn from this raw text alone.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Not a feature.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A feature, though it looks like an id or a date."),
    ] = None,
    categories: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Categories, though they look like numbers."),
    ] = None,
    strategy: Annotated[
        str | None,
        typer.Option(show_default="UncertaintyHerding", help="Name(…), or file.py:Class."),
    ] = None,
    learner: Annotated[
        str | None, typer.Option(show_default="linear or curved", help="Name(…), or file.py:Class.")
    ] = None,
    relevant: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Choose the rows likeliest to be this.")
    ] = None,
    regression: Annotated[
        bool | None,
        typer.Option("--regression/--classes", help="What the labels are, if they do not show it."),
    ] = None,
    diverse: Annotated[bool, typer.Option(help="Spread the batch out.")] = True,
    standardise: Annotated[bool, typer.Option(help="Put numeric columns on one scale.")] = True,
    sentences: Annotated[
        bool, typer.Option("--sentences", help="FILE is CoNLL-style: choose sentences to tag.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="For ties and random choices.")] = 0,
    max_hours: Annotated[float, typer.Option(min=0.001, help="Refuse longer work.")] = 1.0,
    audit: Annotated[
        bool, typer.Option("--audit", help="Draw 100 rows at random, to measure the model on.")
    ] = False,
    merge: Annotated[
        str | None, typer.Option(help="Settle conflicting labels: dawid-skene or majority.")
    ] = None,
    annotator: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Who gave each label.", show_default="the file"),
    ] = None,
    tags: Annotated[bool, typer.Option("--tags", help="The labels are lists of tags.")] = False,
    recall: Annotated[
        float, typer.Option(metavar="PERCENT", help="With --relevant: the share to find.")
    ] = 95,
    *,
    reading: ReadOptions,
) -> None:
    """Choose the rows that are most worth labelling next. The input is never changed."""
    if more_labels and not labels:
        raise InputError(
            f"{more_labels[0]} is one file too many: filled-in batches go after --labels, and the "
            "output's name after --out"
        )
    batches = paths([*(labels or ()), *(more_labels or ())])
    if sentences or file.suffix.lower() in _SENTENCE_SUFFIXES:
        from active.sequences.suggestions import suggest_sentences

        if text or strategy or learner or relevant or audit or merge or tags:
            raise InputError(
                "for sentences, the options are -n, --out, --labels, --predict, --seed and "
                "--encoding"
            )
        notes: list[str] = []
        told = suggest_sentences(
            file, count or DEFAULT_COUNT, out, batches, seed, reading.encoding, notes, predict
        )
        for note in notes:
            warn(note)
        # Sentences keep their tabs and go as they are, unless to a terminal.
        (say if out or sys.stdout.isatty() else typer.echo)(told.removesuffix("\n"))
        return
    if label is None:
        raise InputError("name the column that holds the labels, or will, with --label COLUMN")
    if merge not in (None, *MERGES):
        raise InputError(f"--merge is {' or '.join(MERGES)}, not {merge!r}")
    if not 1 < recall <= 100:
        raise InputError(f"--recall is a percentage such as 95, not {recall:g}")
    if (audit and predict) or (tags and regression is not None):
        clash = "--audit and --predict" if audit else "--tags, --classes and --regression"
        raise InputError(f"give only one of {clash}")

    from active.commands.batches import Reading
    from active.commands.job import Request, carry_out
    from active.features.files import Asked

    request = Request(
        path=file,
        columns=Asked(label, text, ignore, keep, categories),
        count=count,
        out=out,
        batches=batches,
        predict=predict,
        reading=reading,
        strategy=strategy,
        learner=learner,
        relevant=relevant,
        labels=Reading(
            False if tags else regression,
            tags or (None if regression is None else False),
            merge,
            annotator,
        ),
        audit=audit,
        recall=recall,
        diverse=diverse,
        standardise=standardise,
        seed=seed,
        max_hours=max_hours,
    )
    for line in carry_out(request):
        (say if out else warn)(line)  # without --out, the rows alone go to the standard output
