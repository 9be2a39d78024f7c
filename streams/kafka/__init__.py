"""The log on Kafka (kafka-python), and the host that runs processors under Faust."""
