/** Mirrors, which copy another cluster's topics with every offset kept. Start at {@link BrokerMirrors}. */
@NullMarked
package io.tideline.server.mirror;

import org.jspecify.annotations.NullMarked;
