"""Relation names: labels, classes, and the inventories of GUM and the RST Discourse Treebank."""

import re
from functools import cache

#: The relation that joins units which their file leaves unconnected.
UNATTACHED = "unattached"

#: GUM's 32 relations, which the shipped models predict.
GUM_RELATIONS = {
    "adversative-antithesis": "The satellite gives a view that the writer rejects in favour of "
    "the nucleus.",
    "adversative-concession": "The satellite admits something that speaks against the nucleus, "
    "which holds all the same.",
    "adversative-contrast": "The nuclei are set side by side to show how they differ.",
    "attribution-negative": "The satellite names someone who does not say, think or know the "
    "nucleus.",
    "attribution-positive": "The satellite names who says, thinks or knows the nucleus.",
    "causal-cause": "The satellite is what brings the nucleus about.",
    "causal-result": "The satellite is what the nucleus brings about.",
    "context-background": "The satellite tells what a reader must know to follow the nucleus.",
    "context-circumstance": "The satellite gives the time, place or situation of the nucleus.",
    "contingency-condition": "The nucleus holds only if the satellite does.",
    "elaboration-additional": "The satellite adds detail about the nucleus as a whole.",
    "elaboration-attribute": "The satellite describes one thing that the nucleus names, as a "
    "relative clause does.",
    "evaluation-comment": "The satellite gives an opinion of the nucleus.",
    "explanation-evidence": "The satellite gives grounds to believe the nucleus.",
    "explanation-justify": "The satellite shows why the writer has the right or a reason to say "
    "the nucleus.",
    "explanation-motivation": "The satellite gives the reader a reason to do what the nucleus "
    "asks.",
    "joint-disjunction": "The nuclei are alternatives.",
    "joint-list": "The nuclei are parallel items of one kind.",
    "joint-other": "The nuclei stand side by side with no closer tie, as separate topics do.",
    "joint-sequence": "The nuclei happen one after another.",
    "mode-manner": "The satellite tells in what way the nucleus happens.",
    "mode-means": "The satellite gives the method or tool by which the nucleus is done.",
    "organization-heading": "The satellite is a title or heading of the nucleus.",
    "organization-phatic": "The satellite keeps the talk going and adds no content: a filler or "
    "a false start.",
    "organization-preparation": "The satellite announces the nucleus or leads into it.",
    "purpose-attribute": "The satellite tells what one thing named in the nucleus is for.",
    "purpose-goal": "The satellite is the aim with which the nucleus is done.",
    "restatement-partial": "The satellite says part of the nucleus again.",
    "restatement-repetition": "The nuclei say the same thing.",
    "same-unit": "The nuclei are pieces of one unit that another unit interrupts.",
    "topic-question": "The satellite asks what the nucleus answers.",
    "topic-solutionhood": "The satellite is a problem that the nucleus solves.",
}

_RSTDT_CLASSES = {
    "Attribution": "attribution attribution-negative",
    "Background": "background circumstance",
    "Cause": "cause result cause-result consequence",
    "Comparison": "comparison preference analogy proportion",
    "Condition": "condition hypothetical contingency otherwise",
    "Contrast": "contrast concession antithesis",
    "Elaboration": "elaboration-additional elaboration-general-specific elaboration-part-whole "
    "elaboration-process-step elaboration-object-attribute elaboration-set-member example "
    "definition",
    "Enablement": "purpose enablement",
    "Evaluation": "evaluation interpretation conclusion comment",
    "Explanation": "evidence explanation-argumentative reason",
    "Joint": "list disjunction",
    "Manner-Means": "manner means",
    "Summary": "summary restatement",
    "Temporal": "temporal-before temporal-after temporal-same-time sequence inverted-sequence",
    "Topic-Change": "topic-shift topic-drift",
    "Topic-Comment": "problem-solution question-answer statement-response topic-comment "
    "comment-topic rhetorical-question",
    "Same-Unit": "same-unit",
    "Textual-Organization": "textualorganization",
}
_RSTDT_CLASS_OF = {
    relation: name
    for name, relations in _RSTDT_CLASSES.items()
    for relation in [name.lower(), *relations.split()]
}
#: Where GUM's classes, or its relations, fit best by their definitions.
_RSTDT_CLASS_OF_GUM = {
    "adversative": "Contrast",
    "attribution": "Attribution",
    "causal": "Cause",
    "context": "Background",
    "contingency": "Condition",
    "elaboration": "Elaboration",
    "evaluation": "Evaluation",
    "explanation": "Explanation",
    "joint": "Joint",
    "joint-other": "Topic-Change",
    "joint-sequence": "Temporal",
    "mode": "Manner-Means",
    "organization": "Textual-Organization",
    "organization-phatic": "Topic-Comment",
    "purpose": "Enablement",
    "purpose-attribute": "Elaboration",
    "restatement": "Summary",
    "topic": "Topic-Comment",
}


def join_label(nuclearity: str, relation: str) -> str:
    return f"{nuclearity}:{relation}"


def split_label(label: str) -> tuple[str, str]:
    """The nuclearity and the relation of a label such as "NS:causal-cause"."""
    nuclearity, _, relation = label.partition(":")
    if nuclearity not in ("NS", "SN", "NN") or not relation:
        raise ValueError(
            f"{label!r} is no label. Join NS, SN or NN to a relation, as in 'NS:causal-cause'."
        )
    return nuclearity, relation


def matches(relation: str | None, name: str) -> bool:
    """Whether `name` is the relation, or its part before or after a hyphen."""
    relation, name = (relation or "").casefold(), name.strip().casefold()
    return relation == name or relation.startswith(f"{name}-") or relation.endswith(f"-{name}")


def is_same_unit(relation: str | None) -> bool:
    return re.fullmatch("same[-_ ]?unit", relation or "", re.IGNORECASE) is not None


def relation_class(relation: str) -> str:
    """The class of one of GUM's relations. Any other relation is a class of its own."""
    relation = relation.casefold()
    in_a_class = relation in GUM_RELATIONS and not is_same_unit(relation)
    return relation.partition("-")[0] if in_a_class else relation


def rstdt_class(relation: str) -> str:
    """One of the 18 classes of Carlson and Marcu (2001), for a relation of RST-DT or GUM."""
    name = re.sub("(-[ens])+$", "", relation.casefold())
    of_gum = _RSTDT_CLASS_OF_GUM.get(name) or _RSTDT_CLASS_OF_GUM.get(relation_class(name))
    if not (found := _RSTDT_CLASS_OF.get(name) or of_gum):
        raise ValueError(f"{relation!r} is no relation of the RST Discourse Treebank or of GUM")
    return found


def explain(name: str) -> str | None:
    """Define one of the shipped models' relations, or each relation of a class, in plain words.

    Like `spacy.explain`, it returns None for a name that it does not know.
    """
    found = {relation: text for relation, text in GUM_RELATIONS.items() if matches(relation, name)}
    if len(found) > 1:
        return "\n".join(f"{relation}: {text}" for relation, text in found.items())
    return next(iter(found.values()), None)


#: The kinds of link, with their two roles.
LINK_ROLES = {
    "cause": ("cause", "effect"),
    "reason": ("claim", "reason"),
    "condition": ("condition", "outcome"),
    "purpose": ("action", "goal"),
    "contrast": ("first", "second"),
    "attribution": ("source", "content"),
}
#: A relation's kind of link, and which child has the first role: S, N, or the left one.
_LINKS = {
    "causal-cause": ("cause", "S"),
    "causal-result": ("cause", "N"),
    "explanation": ("reason", "N"),
    "contingency": ("condition", "S"),
    "purpose-goal": ("purpose", "N"),
    "adversative": ("contrast", ""),
    "attribution": ("attribution", "S"),
}


@cache
def link_of(nuclearity: str, relation: str) -> tuple[str, int] | None:
    """A label's kind of link, and the child that has the first role: 0 for the left, or 1."""
    found = _LINKS.get(relation.casefold()) or _LINKS.get(relation_class(relation))
    if found is None:
        return None
    kind, role = found
    return kind, max(nuclearity.find(role), 0)  # Two nuclei take the roles in text order.
