"""The product's own rules, for stages 1 to 3."""
