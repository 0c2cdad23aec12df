"""What kind of label a column holds, and its values as a matrix."""

import re
from typing import Literal, get_args
from weakref import WeakKeyDictionary

import numpy as np

from gnnviz.core.arrays import Array, Floats, Texts, texts
from gnnviz.core.errors import UserError
from gnnviz.core.graph.column import Column
from gnnviz.core.wording import indexed, listed
from gnnviz.tasks.items import Rows

LabelKind = Literal["classification", "multilabel", "regression"]
LABEL_KINDS = get_args(LabelKind)

_FEW_CLASSES = 20
_LIST_SEPARATOR = re.compile(r"\s*[|;]\s*")
_ANY_SEPARATOR = re.compile(r"\s*[|;,]\s*|(?<=\d)\s+(?=\d)")
_ANSWERS = {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0}
_KINDS: WeakKeyDictionary[Column, LabelKind] = WeakKeyDictionary()


def label_kind(columns: list[Column]) -> LabelKind:
    """The task that these label columns suit."""
    if len(columns) > 1:
        return "multilabel" if all(map(_holds_answers, columns)) else "regression"
    (column,) = columns
    if column not in _KINDS:
        _KINDS[column] = _kind_of(column)
    return _KINDS[column]


def required_labels(rows: Rows, label: str | None) -> dict[str, Column]:
    if columns := rows.label_columns(label):
        return columns
    scalars = [name for name, column in rows.columns.items() if not column.is_vector]
    remedy = f"Choose a label column: {listed(scalars)}." if scalars else "Add a label column."
    raise UserError(f"There are no classes or values to learn. {remedy}")


def number_matrix(columns: dict[str, Column]) -> tuple[Floats, Texts]:
    """A column of numbers for each target, NaN where one is missing, and the targets' names."""
    parts, names = [], []
    for name, column in columns.items():
        if column.is_text:
            raise UserError(f"{name!r} holds text, and regression predicts numbers.")
        parts.append(column.dense().reshape(len(column), -1).astype(np.float64))
        names += _position_names(name, column)
    matrix = np.hstack(parts)
    matrix[~np.isfinite(matrix)] = np.nan
    return matrix, texts(names)


def answer_matrix(columns: dict[str, Column]) -> tuple[Floats, Texts]:
    """A column of 1, 0 or NaN for each label, and the labels' names."""
    parts, names = [], []
    for name, column in columns.items():
        if _holds_answers(column):
            parts.append(_answers(column))
            names += _position_names(name, column)
        elif column.is_vector:
            raise UserError(f"{name!r} holds numbers other than 0 and 1, so it holds no labels.")
        else:
            flags, classes = _listed_classes(column)
            parts.append(flags)
            names += classes if len(columns) == 1 else [f"{name} = {each}" for each in classes]
    return np.hstack(parts), texts(names)


def _kind_of(column: Column) -> LabelKind:
    if column.categories is not None:
        return "multilabel" if _lists_classes(column.categories) else "classification"
    if column.width == 1:
        return "regression" if _holds_measurements(column.dense().reshape(-1)) else "classification"
    if not _holds_answers(column):
        return "regression"
    values = column.dense()
    is_one_hot = (values.sum(axis=1) == 1).all()
    return "classification" if is_one_hot else "multilabel"


def _holds_measurements(values: Array) -> bool:
    """As opposed to a few values that repeat, or to the numbers that stand for many classes."""
    is_integer = values.dtype.kind in "iu" and len(values) > 0
    if is_integer and int(values.max()) - int(values.min()) < _FEW_CLASSES:
        return False  # Without a sort of them all.
    known = values[np.isfinite(values)]
    distinct, counts = np.unique(known, return_counts=True)
    distinct = distinct.astype(np.float64)
    repeats = len(known) / max(len(distinct), 1)
    is_whole = not (distinct % 1).any()
    if len(distinct) <= _FEW_CLASSES:
        numbered = is_whole and len(distinct) and np.ptp(distinct) < _FEW_CLASSES
        return len(distinct) > 2 and repeats < 1.5 and not numbered
    if not is_whole:
        return True
    step = np.gcd.reduce(np.diff(distinct).astype(np.int64))
    filled = len(distinct) / (np.ptp(distinct) / step + 1)
    counts_classes = step == 1 and abs(distinct[0]) <= 1 and filled >= 0.95 and repeats >= 3
    # Postcodes, say: scattered numbers, of which hardly any occurs only once.
    is_rare = counts == 1
    names_classes = filled < 0.5 and repeats >= 10 and is_rare.mean() < 0.1
    return not (counts_classes or names_classes)


def _lists_classes(categories: Texts) -> bool:
    """Whether texts such as `Action|Comedy` combine fewer classes than there are texts."""
    lists = [_LIST_SEPARATOR.split(text) for text in categories]
    return len({name for names in lists for name in names}) < len(categories)


def _holds_answers(column: Column) -> bool:
    if column.categories is not None:
        return all(text.strip().casefold() in _ANSWERS for text in column.categories)
    values = np.asarray(column.values.data if column.is_sparse else column.values)
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _answers(column: Column) -> Floats:
    values = column.dense()
    if column.categories is not None:
        # The last entry is where a missing value's code, -1, lands.
        by_code = [_ANSWERS[text.strip().casefold()] for text in column.categories]
        values = np.array([*by_code, np.nan])[values]
    return values.reshape(len(column), -1).astype(np.float32)


def _listed_classes(column: Column) -> tuple[Floats, list[str]]:
    codes, categories = column.classes()
    lists = [set(filter(None, _ANY_SEPARATOR.split(text))) for text in categories]
    classes = sorted(set().union(*lists))
    place_of = {name: place for place, name in enumerate(classes)}
    by_code = np.zeros((len(lists) + 1, len(classes)), dtype=np.float32)
    for code, names in enumerate(lists):
        by_code[code, [place_of[name] for name in names]] = 1
    by_code[-1] = np.nan
    return by_code[codes], classes


def _position_names(name: str, column: Column) -> list[str]:
    return indexed(name, column.width) if column.headings is None else list(column.headings)
