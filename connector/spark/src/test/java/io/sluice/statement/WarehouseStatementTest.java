package io.sluice.statement;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class WarehouseStatementTest extends StatementContract {}
