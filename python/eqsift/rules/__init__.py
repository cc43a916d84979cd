"""Lists of if-then rules, and the problem of finding one."""

from eqsift.rules.problem import RuleProblem
from eqsift.rules.rule_set import Condition, Input, Rule, RuleSet

__all__ = ["Condition", "Input", "Rule", "RuleProblem", "RuleSet"]
