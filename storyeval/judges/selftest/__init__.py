"""Testing a judge without human labels, on perturbed copies of the user's own stories."""
