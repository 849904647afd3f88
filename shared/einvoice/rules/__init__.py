"""The product's own rules, by stage: source data, business validation, and the invoice model."""
