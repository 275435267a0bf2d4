/** The parts of a local cluster: its ports, files, settings, certificates and proxied links. */
@NullMarked
package io.tideline.testkit.cluster;

import org.jspecify.annotations.NullMarked;
