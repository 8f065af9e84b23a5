"""The inner loops that learners and strategies share."""
