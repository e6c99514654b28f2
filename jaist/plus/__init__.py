"""The system `plus`: kernel ridge regression with new-sense detection."""
