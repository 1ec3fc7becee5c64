"""Hold policies against each other, on the same simulated participants."""
