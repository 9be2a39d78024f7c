"""Policies drafted from an agent's outcomes, or by a model from a written rule book."""
