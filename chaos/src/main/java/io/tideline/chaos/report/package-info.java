/** A finished run, told as text, as JSON and as one HTML page. Start at {@code ChaosResult}. */
@NullMarked
package io.tideline.chaos.report;

import org.jspecify.annotations.NullMarked;
