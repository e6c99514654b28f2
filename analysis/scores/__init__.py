"""The measures of SemEval-2010 Task 14 and SemEval-2013 Task 13."""
