// Settings for a secure cluster, if the environment has AUTHORITY, a PEM file, with SASL_USER and SASL_PASSWORD.
const fs = require('node:fs')

const { AUTHORITY, SASL_USER, SASL_PASSWORD } = process.env

module.exports = AUTHORITY && {
  ssl: { ca: [fs.readFileSync(AUTHORITY)] },
  sasl: { mechanism: 'scram-sha-512', username: SASL_USER, password: SASL_PASSWORD },
  connectionTimeout: 10000,
}
