# @package _global_
# One machine. The schema's defaults are for that.
scale: machine
