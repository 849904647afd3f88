"""The seven stages. Each does its work on a claimed entry, and returns the transition that commits it."""
