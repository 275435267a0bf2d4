// Usage: node consume.js BROKERS TOPIC GROUP SESSION_MS. Prints each value on a line, and leaves the group on SIGTERM.
const { Kafka, logLevel } = require('kafkajs')
const security = require('./security')

const [brokers, topic, groupId, session] = process.argv.slice(2)
const retry = { retries: 5, initialRetryTime: 100, maxRetryTime: 500 }
const kafka = new Kafka({ ...security, brokers: brokers.split(','), retry, connectionTimeout: 10000, logLevel: logLevel.NOTHING })

async function consume() {
  const consumer = kafka.consumer({
    groupId,
    sessionTimeout: Number(session),
    heartbeatInterval: 300,
    maxWaitTimeInMs: 200,
    retry: { ...retry, restartOnFailure: async () => false },
  })
  process.removeAllListeners('SIGTERM')
  process.on('SIGTERM', () => consumer.disconnect().then(() => process.exit(0)))
  const crash = new Promise(resolve => consumer.on(consumer.events.CRASH, event => resolve(event.payload.error)))
  try {
    await consumer.connect()
    await consumer.subscribe({ topic, fromBeginning: true })
    await consumer.run({ eachMessage: async ({ message }) => console.log(String(message.value)) })
    throw await crash
  } finally {
    await consumer.disconnect()
  }
}

// KafkaJS gives up when no broker answers for a while, so an application starts it again.
function keepConsuming() {
  consume().catch(error => {
    console.error(error)
    setTimeout(keepConsuming, 200)
  })
}

keepConsuming()
