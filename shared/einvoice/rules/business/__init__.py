"""Stage 2 for a posting: whatever KoSIT would reject, and what it would wrongly accept, in the sender's terms."""

from einvoice.rules.business import amounts, parties, tax, terms

RULE_SETS = (amounts.rules, tax.rules, parties.rules, terms.rules)
