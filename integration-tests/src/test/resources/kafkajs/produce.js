// Usage: node produce.js BROKERS TOPIC CODEC. Each line of input is a JSON array of messages, sent as one batch.
const readline = require('node:readline')
const { CompressionTypes, Kafka, Partitioners } = require('kafkajs')
const security = require('./security')

const [brokers, topic, codec] = process.argv.slice(2)
const compression = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP }[codec]

async function main() {
  const kafka = new Kafka({ ...security, brokers: brokers.split(','), retry: { retries: 20, maxRetryTime: 3000 } })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  await producer.connect()
  for await (const line of readline.createInterface({ input: process.stdin })) {
    await producer.send({ topic, compression, messages: JSON.parse(line) })
  }
  await producer.disconnect()
}

main().catch(error => {
  console.error(error)
  process.exit(1)
})
