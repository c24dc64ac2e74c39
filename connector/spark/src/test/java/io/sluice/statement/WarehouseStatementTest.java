package io.sluice.statement;

@Tag("slow")
class WarehouseStatementTest extends StatementContract {}
