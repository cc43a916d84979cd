"""A rule set in the model document."""

from typing import Any

from eqsift.rules.rule_set import Condition, Input, Rule, RuleSet
from eqsift.saving.fields import Default, field, fields, without_defaults
from eqsift.saving.labels import read_labels
from eqsift.saving.schema import CONDITION


def describe_rules(rule_set: RuleSet) -> dict[str, Any]:
    """Its inputs and its rules. The classes are the classifier's."""
    rules = [
        {"conditions": [without_defaults(vars(condition), CONDITION) for condition in rule.conditions]}
        | ({"input": rule.action.column} if isinstance(rule.action, Input) else {"class": rule.action})
        for rule in rule_set.rules
    ]
    return {"inputs": list(rule_set.names), "binary_inputs": sorted(rule_set.binary_columns), "rules": rules}


def read_rules(document: dict[str, Any]) -> RuleSet:
    """The rule set, if all that its rules refer to exists."""
    names, classes = field(document, "inputs", list[str]), read_labels(document).tolist()

    def within(index: int, count: int, what: str) -> int:
        if not 0 <= index < count:
            raise ValueError(f"a rule refers to {what} {index}, and there are {count}")
        return index

    def rule(entry: Any) -> Rule:
        conditions = tuple(Condition(**fields(each, CONDITION)) for each in field(entry, "conditions", list))
        for condition in conditions:
            within(condition.column, len(names), "input")
        if (column := field(entry, "input", Default(int, None))) is None:
            return Rule(conditions, within(field(entry, "class", int), len(classes), "class"))
        if len(classes) != 2:
            raise ValueError("a rule answers with an input, which needs two classes")
        return Rule(conditions, Input(within(column, len(names), "input")))

    rules = tuple(map(rule, field(document, "rules", list)))
    if not rules or rules[-1].conditions:
        raise ValueError("'rules' must end with one that has no conditions")
    binary = field(document, "binary_inputs", list[int])
    return RuleSet(rules, tuple(classes), tuple(names), frozenset(binary))
