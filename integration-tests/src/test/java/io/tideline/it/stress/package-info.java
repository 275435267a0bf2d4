/** Every kind of load at once on brokers with many real threads, for the races that the simulator cannot have. */
package io.tideline.it.stress;
