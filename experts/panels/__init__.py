"""Panels of experts: the problems that rules are raced on."""
