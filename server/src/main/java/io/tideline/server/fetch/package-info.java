/** The fetch path of consumers, who read only below the high watermark or the last stable offset. */
@NullMarked
package io.tideline.server.fetch;

import org.jspecify.annotations.NullMarked;
