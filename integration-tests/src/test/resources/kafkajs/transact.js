// Usage: node transact.js BROKERS TOPIC. Each line of input is "commit" or "abort", an offset for the group named as
// the topic, and values. They are sent as one transaction.
const readline = require('node:readline')
const { Kafka, Partitioners } = require('kafkajs')

const [brokers, topic] = process.argv.slice(2)

async function main() {
  const kafka = new Kafka({ brokers: brokers.split(','), retry: { retries: 20, maxRetryTime: 3000 } })
  const producer = kafka.producer({
    createPartitioner: Partitioners.DefaultPartitioner,
    transactionalId: topic,
    idempotent: true,
    maxInFlightRequests: 1,
  })
  await producer.connect()
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [ending, offset, ...values] = line.split(' ')
    const transaction = await producer.transaction()
    await transaction.send({ topic, messages: values.map(value => ({ value })) })
    await transaction.sendOffsets({ consumerGroupId: topic, topics: [{ topic, partitions: [{ partition: 0, offset }] }] })
    await transaction[ending]()
  }
  await producer.disconnect()
}

main().catch(error => {
  console.error(error)
  process.exit(1)
})
