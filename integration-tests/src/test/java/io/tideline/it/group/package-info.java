/** Groups of real clients on a real cluster. To try another client, add it to {@code GroupClientsTest}. */
@NullMarked
package io.tideline.it.group;

import org.jspecify.annotations.NullMarked;
