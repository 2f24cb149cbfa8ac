import asyncio


async def is_open(shop):
    return await shop.status() == "open"


async def visit(shop):
    if is_open(shop):  # expect: missing-await
        asyncio.sleep(1)  # expect: missing-await
    if await is_open(shop):  # harmless: missing-await
        asyncio.create_task(is_open(shop))  # harmless: missing-await
