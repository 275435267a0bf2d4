/** What a broker reports about itself and the cluster, for operators and monitoring. */
@NullMarked
package io.tideline.server.status;

import org.jspecify.annotations.NullMarked;
