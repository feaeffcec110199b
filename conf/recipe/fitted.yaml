# @package _global_
# Shared weights, and a student that is chosen for the limit. The schema's defaults are this recipe's.
recipe: fitted
