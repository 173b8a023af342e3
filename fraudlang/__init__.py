"""Find fraud by the way it is written, with the evidence for every score."""

from typing import TYPE_CHECKING

from fraudlang.exports import on_first_use

if TYPE_CHECKING:
    from fraudlang import enron as enron
    from fraudlang import transactions as transactions
    from fraudlang.errors import FraudlangError as FraudlangError
    from fraudlang.jobs.evaluating import evaluate as evaluate
    from fraudlang.jobs.explaining import explain_stored as explain_stored
    from fraudlang.jobs.forgetting import forget as forget
    from fraudlang.jobs.labelling import label as label
    from fraudlang.jobs.linking.link import link as link
    from fraudlang.jobs.models import load_model as load_model
    from fraudlang.jobs.models import set_threshold as set_threshold
    from fraudlang.jobs.parsing import parse as parse
    from fraudlang.jobs.querying import export_sql as export_sql
    from fraudlang.jobs.querying import sql as sql
    from fraudlang.jobs.reporting import report as report
    from fraudlang.jobs.scoring import score as score
    from fraudlang.jobs.training import train as train
    from fraudlang.models.text.estimator import FraudClassifier as FraudClassifier
    from fraudlang.models.text.explanation import Explanation as Explanation
    from fraudlang.models.text.model import TextModel as TextModel
    from fraudlang.store.backups import back_up as back_up
    from fraudlang.store.backups import restore as restore

_HOMES = {
    "Explanation": "models.text.explanation",
    "FraudClassifier": "models.text.estimator",
    "FraudlangError": "errors",
    "TextModel": "models.text.model",
    "back_up": "store.backups",
    "enron": "enron",
    "evaluate": "jobs.evaluating",
    "explain_stored": "jobs.explaining",
    "export_sql": "jobs.querying",
    "forget": "jobs.forgetting",
    "label": "jobs.labelling",
    "link": "jobs.linking.link",
    "load_model": "jobs.models",
    "parse": "jobs.parsing",
    "report": "jobs.reporting",
    "restore": "store.backups",
    "score": "jobs.scoring",
    "set_threshold": "jobs.models",
    "sql": "jobs.querying",
    "train": "jobs.training",
    "transactions": "transactions",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, _HOMES), __all__.copy
