# @package _global_
# A value net inside a search. The schema's defaults are this method's.
method: search
