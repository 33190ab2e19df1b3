"""What an employee may recall, and what is written down."""
