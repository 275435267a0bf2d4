"""Writes numbered orders until SIGTERM, and then checks that each is stored once.

    tideline chaos --no-load --stop --faults drop-acks --duration 5s -- python orders.py naive      # fails
    tideline chaos --no-load --stop --faults drop-acks --duration 5s -- python orders.py correct    # passes
"""

import collections
import os
import signal
import sys
import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition

TOPIC = "orders"
CLUSTER = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "log_level": 2}
PRODUCERS = {
    # A retry after a lost ack stores the order again, and a leader that fails can lose what it acked.
    "naive": {"acks": 1},
    "correct": {"acks": "all", "enable.idempotence": True},
}


def write_orders(settings):
    """Returns the orders that were acked."""
    signals, acked = [], []
    signal.signal(signal.SIGTERM, lambda number, frame: signals.append(number))

    def on_delivery(error, message):
        if error is None:
            acked.append(message.value())

    producer = Producer(CLUSTER | settings)
    number = 0
    while not signals:
        number += 1
        producer.produce(TOPIC, f"order {number}", partition=0, on_delivery=on_delivery)
        producer.poll(0)
        time.sleep(0.01)
    producer.flush(30)
    return acked


def read_orders():
    """Returns how often each order is stored."""
    consumer = Consumer(CLUSTER | {"group.id": "audit", "enable.partition.eof": True})
    consumer.assign([TopicPartition(TOPIC, 0, OFFSET_BEGINNING)])
    stored = collections.Counter()
    while True:
        message = consumer.poll()
        if message.error() is None:
            stored[message.value()] += 1
        elif message.error().code() == KafkaError._PARTITION_EOF:
            consumer.close()
            return stored
        else:
            raise KafkaException(message.error())


def main():
    if len(sys.argv) != 2 or sys.argv[1] not in PRODUCERS:
        sys.exit("Usage: orders.py naive|correct")
    acked = write_orders(PRODUCERS[sys.argv[1]])
    stored = read_orders()
    lost = sum(1 for order in acked if order not in stored)
    repeated = sum(1 for count in stored.values() if count > 1)
    print(f"{len(acked)} orders acked, {lost} lost, {repeated} stored more than once")
    sys.exit(0 if acked and not lost and not repeated else 1)


if __name__ == "__main__":
    main()
