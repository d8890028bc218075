"""Trials, their store, the plan within a budget, and the statistics that judge them."""
