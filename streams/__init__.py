"""The log, on SQLite or Kafka, and the hosts that run processors over it."""
