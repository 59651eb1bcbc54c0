from rangecast.server.jobs.attempt import Handler

HANDLERS: dict[str, Handler] = {}
