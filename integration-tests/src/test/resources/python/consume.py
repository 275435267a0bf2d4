"""Usage: consume.py BROKERS GROUP TOPIC COUNT RESET. Prints the next records as PARTITION:OFFSET, commits and leaves."""
import sys

from confluent_kafka import Consumer, KafkaException

brokers, group, topic, count, reset = sys.argv[1:]
consumer = Consumer(
    {"bootstrap.servers": brokers, "group.id": group, "auto.offset.reset": reset, "enable.auto.commit": False})
consumer.subscribe([topic])
for _ in range(int(count)):
    message = consumer.poll()
    if message.error():
        raise KafkaException(message.error())
    print(f"{message.partition()}:{message.offset()}")
consumer.commit(asynchronous=False)
consumer.close()
