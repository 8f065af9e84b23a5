"""What a policy is run on."""
