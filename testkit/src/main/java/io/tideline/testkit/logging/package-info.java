/** Where the brokers of the published test kit log. They have their own SLF4J, whatever version a user's test has. */
@NullMarked
package io.tideline.testkit.logging;

import org.jspecify.annotations.NullMarked;
