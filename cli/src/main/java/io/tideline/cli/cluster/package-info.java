/** {@code tideline cluster}: a cluster's health, and moving work off and on to its brokers. */
@NullMarked
package io.tideline.cli.cluster;

import org.jspecify.annotations.NullMarked;
