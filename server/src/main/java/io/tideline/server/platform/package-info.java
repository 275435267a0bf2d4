/** What a broker is given: its configuration, and a clock, disk, network and threads that may be simulated. */
@NullMarked
package io.tideline.server.platform;

import org.jspecify.annotations.NullMarked;
