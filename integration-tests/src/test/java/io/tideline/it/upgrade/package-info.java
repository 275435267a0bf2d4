/** Upgrades a running cluster from the last release. Start at {@code UpgradeTest}. */
package io.tideline.it.upgrade;
