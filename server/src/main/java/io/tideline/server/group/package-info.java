/** Takes the group requests of both listeners to the group coordinator. */
@NullMarked
package io.tideline.server.group;

import org.jspecify.annotations.NullMarked;
